"""Taking back what Quarterdeck has put on the machine."""

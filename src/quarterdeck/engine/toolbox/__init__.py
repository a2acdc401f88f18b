"""The agents' programs: what is known of them, and installing them."""

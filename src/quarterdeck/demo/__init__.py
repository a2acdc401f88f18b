"""A sample project and scripted agents."""

"""Planning a task into packages: the splitter, the architect, roles and workflows."""

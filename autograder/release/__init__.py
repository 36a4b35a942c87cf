"""What goes out before the work: the students' bundle, a hub's exchange, Gradescope's zip."""

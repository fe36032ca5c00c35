"""Module and the layer classes. `brazen.nn` has their public names."""

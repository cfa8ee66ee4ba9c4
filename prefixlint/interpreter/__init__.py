"""Running code on abstract values. It imports none of its clients: they come in through `World`."""

"""The files made from a document, and the folders that hold them."""

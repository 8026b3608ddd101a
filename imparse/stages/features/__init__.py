"""What the two pretrained networks see in an image."""

"""The heads that read things and their masks from the pretrained features."""

"""Where photos come from: folders, attached and network cameras, and other programs."""

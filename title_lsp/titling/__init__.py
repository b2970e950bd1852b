"""From a dialog to a checked title. Nothing here touches a file."""

"""What lies between torch and every pretrained model: the device, the hub, and faster layers."""

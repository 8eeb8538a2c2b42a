"""Running networks: in OpenVINO or torch, on a device, in batches."""

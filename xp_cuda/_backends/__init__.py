"""One package per kind of device, each implementing `xp_cuda._core.backend.Backend`."""

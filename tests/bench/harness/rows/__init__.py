"""The benchmark's rows. Every module here is loaded, so a new one needs no listing."""

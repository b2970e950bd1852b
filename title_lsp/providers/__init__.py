"""Model endpoints: one module per wire format."""

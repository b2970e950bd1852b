"""The ledger, which is durable, and the index, which is disposable."""

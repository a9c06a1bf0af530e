"""What every layer shares: messages, errors, validated input and cancellation."""

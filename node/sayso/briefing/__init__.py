"""What a session is told when it starts and as it goes on. Only this combines several features."""

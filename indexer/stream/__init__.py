"""The Kafka runner: messages, their producer and their consumer."""

"""What a Kafka topic holds."""

from contextlib import closing

from kafka import TopicPartition


def topic_messages(archive, topic):
    with closing(archive.broker().consumer()) as consumer:
        waiting, found = archive.broker().backlog(topic, "nobody"), []
        consumer.assign([TopicPartition(*partition) for partition in waiting])
        while len(found) < sum(map(len, waiting.values())):
            found += [message for batch in consumer.poll(1000).values() for message in batch]
        return found

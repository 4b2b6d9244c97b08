"""The store on a search server (Elasticsearch or OpenSearch), with its change log in Kafka."""

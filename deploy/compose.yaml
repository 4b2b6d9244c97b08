# A cluster on one machine. See docs/deploying.md.
#
# Kafka and Elasticsearch ask for no login, so only Radsift's containers can reach them. The server
# refuses to start until a token or a sign-in provider exists.
name: radsift

x-radsift: &radsift
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  stop_grace_period: 30s
  environment: &settings
    RADSIFT_KAFKA: kafka:9092
    RADSIFT_SEARCH_URL: http://elasticsearch:9200
    RADSIFT_IMAGES_URL: /images
  volumes:
    - data:/data
    - images:/images
  depends_on:
    kafka:
      condition: service_healthy
    elasticsearch:
      condition: service_healthy

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "127.0.0.1:9092", --list]
      interval: 15s
      retries: 20

  elasticsearch:
    image: elasticsearch:9.1.5
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    volumes:
      - elasticsearch:/usr/share/elasticsearch/data
    healthcheck:
      test: [CMD, curl, -fs, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow"]
      interval: 5s
      retries: 60

  worker:
    <<: *radsift
    command: [worker]
    deploy:
      replicas: 2

  server:
    <<: *radsift
    command: [serve, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
    environment:
      <<: *settings
      # These are passed on from the shell, if it has them.
      RADSIFT_PUBLIC_URL:
      RADSIFT_OIDC_ISSUER:
      RADSIFT_OIDC_CLIENT_ID:
      RADSIFT_OIDC_CLIENT_SECRET:
      RADSIFT_OIDC_GROUPS:
      FORWARDED_ALLOW_IPS:

volumes:
  data:
  elasticsearch:
  images:
  kafka:

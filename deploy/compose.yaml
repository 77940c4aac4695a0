# One machine, for trying mendgate. Every port is published on loopback only.
#   export CONSOLE_TOKEN=$(openssl rand -hex 24) SIGNING_KEY=$(openssl rand -hex 32)
#   docker compose -f deploy/compose.yaml up --build
name: mendgate

x-mendgate: &mendgate
  # `topics` builds it. An image of this name on a registry would be a stranger's.
  image: mendgate:0.2.0
  pull_policy: never
  # Process 1 would ignore a SIGTERM that comes while it starts.
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - ../schemas/examples:/etc/mendgate/schemas:ro

x-settings: &settings
  MENDGATE_BOOTSTRAP: kafka:19092
  MENDGATE_SCHEMAS: /etc/mendgate/schemas
  MENDGATE_SIGNING_KEY: ${SIGNING_KEY:-}

services:
  kafka:
    # Not 4.3.1 on a single node: see docs/architecture.md.
    image: apache/kafka:4.2.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      start_period: 90s

  topics:
    <<: *mendgate
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    pull_policy: build
    command: [topics, apply]
    environment: *settings
    depends_on:
      kafka: {condition: service_healthy}

  worker:
    <<: *mendgate
    command: [run]
    restart: unless-stopped
    # A stop takes up to 25 s.
    stop_grace_period: 45s
    environment:
      <<: *settings
      # One name for one worker: take this line out before you use --scale.
      MENDGATE_INSTANCE: compose
      MENDGATE_BRAKE__SHARE: "0.2"
      MENDGATE_MODEL_URL: ${MENDGATE_MODEL_URL:-}
      MENDGATE_MODEL: ${MENDGATE_MODEL:-}
      MENDGATE_MODEL_API_KEY: ${MENDGATE_MODEL_API_KEY:-}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/healthz')"]
      interval: 15s
      start_period: 30s
    depends_on:
      topics: {condition: service_completed_successfully}

  console:
    <<: *mendgate
    command: [console, --host, 0.0.0.0, --port, "8080"]
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    environment:
      <<: *settings
      MENDGATE_CONSOLE__TOKENS__OPERATOR: ${CONSOLE_TOKEN:?set it to the output of openssl rand -hex 24}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"]
      interval: 15s
      start_period: 30s
    depends_on:
      topics: {condition: service_completed_successfully}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/mendgate.json
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/mendgate.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/mendgate.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/mendgate.json:ro

volumes:
  kafka:
  prometheus:

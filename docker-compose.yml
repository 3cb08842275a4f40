name: shoal

x-shoal: &shoal
  build: { context: ., dockerfile: infra/Dockerfile }
  init: true
  restart: unless-stopped
  stop_grace_period: 35s
  environment:
    SHOAL_HOST: 0.0.0.0
    SHOAL_PORT: "7465"
    SHOAL_CONFIG: /etc/shoal/config.yaml
    SHOAL_GATEWAY_URL: http://gateway:7465
  env_file: [{ path: infra/keys.env, required: false }]
  volumes:
    - secrets:/secrets:ro
    - ./infra/config.yaml:/etc/shoal/config.yaml:ro
  depends_on:
    postgres: { condition: service_healthy }
    nats: { condition: service_healthy }
  healthcheck:
    test:
      [CMD, node, -e, "fetch('http://127.0.0.1:7465/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
    interval: 10s
    start_period: 60s

services:
  gateway:
    <<: *shoal
    command: [shoal, gateway]
    ports: ["127.0.0.1:7465:7465"]
  models: { <<: *shoal, command: [shoal, service, models] }
  queries: { <<: *shoal, command: [shoal, service, queries] }
  memory: { <<: *shoal, command: [shoal, service, memory] }
  swarm: { <<: *shoal, command: [shoal, service, swarm] }
  access: { <<: *shoal, command: [shoal, service, access] }

  secrets:
    build: { context: ., dockerfile: infra/Dockerfile }
    user: root
    entrypoint: [make-secrets.sh]
    volumes: ["secrets:/secrets"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200, -c, shared_buffers=256MB]
    shm_size: 256mb
    environment:
      POSTGRES_USER: shoal
      POSTGRES_PASSWORD_FILE: /secrets/postgres
    volumes: ["secrets:/secrets:ro", "postgres:/var/lib/postgresql/data"]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      # Over TCP: during its first start the image runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, shoal]
      interval: 2s
      retries: 30

  nats:
    image: nats:2.14-alpine
    restart: unless-stopped
    entrypoint:
      [
        sh,
        -c,
        "NATS_PASSWORD=$$(cat /secrets/nats) exec nats-server --config /etc/shoal/nats.conf --http_port 8222",
      ]
    volumes: ["secrets:/secrets:ro", "./infra/nats.conf:/etc/shoal/nats.conf:ro"]
    depends_on:
      secrets: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8222/healthz"]
      interval: 2s
      retries: 30

volumes:
  secrets:
  postgres:

# Two gateways on one ledger. Edit config/toolfence.toml, set the variables below, and put a TLS balancer in front.
x-gateway: &gateway
  build: ../..
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  volumes:
    - ./config:/config:ro
  environment:
    TOOLFENCE_LEDGER_URL: postgres://toolfence@ledger/toolfence
    PGPASSWORD: ${LEDGER_PASSWORD:?}
    CONSOLE_SECRET: ${CONSOLE_SECRET:?}
    METRICS_TOKEN: ${METRICS_TOKEN:?}
    ISSUES_TOKEN: ${ISSUES_TOKEN:?}
  depends_on:
    ledger:
      condition: service_healthy

services:
  gateway-1:
    <<: *gateway
    ports: ["127.0.0.1:8081:8080"]
  gateway-2:
    <<: *gateway
    ports: ["127.0.0.1:8082:8080"]
  ledger:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: toolfence
      POSTGRES_PASSWORD: ${LEDGER_PASSWORD:?}
    volumes:
      - ledger:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "toolfence"]
      interval: 2s
      retries: 30

volumes:
  ledger:

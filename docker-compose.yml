# A small shop in PostgreSQL, kept in Redis by Millrace. It is for trying things out, and listens on loopback only.
#   MILLRACE_ADMIN_PASSWORD=choose-a-password docker compose up --build
#   docker compose --profile monitoring up    # with Prometheus and Grafana
name: millrace

services:
  millrace:
    build: .
    image: millrace:0.1.0
    pull_policy: build
    environment:
      # If it is not set, the first start prints a random one.
      MILLRACE_ADMIN_PASSWORD: ${MILLRACE_ADMIN_PASSWORD:-}
      MILLRACE_METRICS_TOKEN: metrics-of-the-demo
      MILLRACE_PIPELINE_FILES: /etc/millrace/pipelines
      SHOP_DATABASE: postgresql://shop:shop@postgres:5432/shop
      SHOP_REDIS: redis://redis:6379/0
    ports: ["127.0.0.1:1717:1717"]
    volumes:
      - ./docker/pipelines:/etc/millrace/pipelines:ro
      - millrace:/var/lib/millrace
    read_only: true
    # SQLite's native library is unpacked here and loaded, which Docker's default of noexec would forbid.
    tmpfs: ["/tmp:exec,mode=1777,size=256m"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 1g
    stop_grace_period: 60s
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  postgres:
    image: postgres:17
    command: [postgres, -c, wal_level=logical, -c, max_slot_wal_keep_size=2GB]
    environment: {POSTGRES_DB: shop, POSTGRES_USER: shop, POSTGRES_PASSWORD: shop}
    ports: ["127.0.0.1:15432:5432"]
    volumes:
      - ./docker/shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the image opens only once the seed has run.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=shop]
      interval: 2s
      retries: 60

  redis:
    image: redis:8
    command: [redis-server, --appendonly, "yes"]
    ports: ["127.0.0.1:16379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 60

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./docker/prometheus.yml:/etc/prometheus/prometheus.yml:ro"]

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      # Anyone on this machine may look, and nobody can log in.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/millrace.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./docker/grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./docker/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/millrace.yml:ro
      - ./helm/files/dashboard.json:/etc/grafana/dashboards/millrace.json:ro
    depends_on: [prometheus]

volumes:
  millrace:
  postgres:
  redis:

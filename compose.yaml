# docs/operating.md says how to make the .env file that this needs.
x-webcrawl: &webcrawl
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: mysql://webcrawl:${MYSQL_PASSWORD:?set it in .env}@mysql:3306/webcrawl
    CELERY_BROKER_URL: redis://redis:6379/0
    WEBCRAWL_SECRET_KEY: ${WEBCRAWL_SECRET_KEY:?set it in .env}
    WEBCRAWL_URL: ${WEBCRAWL_URL:-}
    WEBCRAWL_SEARCH_URL: ${WEBCRAWL_SEARCH_URL:-}
    WEBCRAWL_SEARCH_SHARDS: ${WEBCRAWL_SEARCH_SHARDS:-3}
    WEBCRAWL_MAIL_URL: ${WEBCRAWL_MAIL_URL:-}
    WEBCRAWL_MAIL_FROM: ${WEBCRAWL_MAIL_FROM:-}
    WEBCRAWL_ALLOWED_NETWORKS: ${WEBCRAWL_ALLOWED_NETWORKS:-}
  depends_on:
    mysql: { condition: service_healthy }
    redis: { condition: service_started }

services:
  web:
    <<: *webcrawl
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]
    healthcheck:
      test: ["CMD", "python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 60s
  worker:
    <<: *webcrawl
    command: ["worker"]
  mysql:
    image: mysql:8.4
    restart: unless-stopped
    command: ["--innodb-buffer-pool-size=1G"]
    environment:
      MYSQL_DATABASE: webcrawl
      MYSQL_USER: webcrawl
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?set it in .env}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes: ["mysql:/var/lib/mysql"]
    healthcheck:
      test: ["CMD", "mysqladmin", "ping", "--host=127.0.0.1"]
      interval: 5s
      retries: 30
  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""]
  # With --profile opensearch, and WEBCRAWL_SEARCH_URL=http://opensearch:9200/webcrawl in .env.
  opensearch:
    image: opensearchproject/opensearch:3
    profiles: ["opensearch"]
    restart: unless-stopped
    environment:
      discovery.type: single-node
      # It has no published port, so only these services can reach it.
      DISABLE_SECURITY_PLUGIN: "true"
      DISABLE_INSTALL_DEMO_CONFIG: "true"
    volumes: ["opensearch:/usr/share/opensearch/data"]

volumes:
  opensearch:
  data:
  mysql:

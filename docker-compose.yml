# Settings come from a .env file beside this one; docs/deployment.md lists them.
x-shapelens: &shapelens
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  env_file:
    - path: .env
      required: false
  environment:
    SHAPELENS_SECRET_KEY: ${SHAPELENS_SECRET_KEY:?put a long random SHAPELENS_SECRET_KEY in .env}
    DATABASE_URL: postgresql://shapelens@postgres/shapelens
    PGPASSWORD: ${POSTGRES_PASSWORD:?put a random POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis:6379/0
  volumes:
    - data:/data

services:
  web:
    <<: *shapelens
    command: shapelens serve --only web --host 0.0.0.0
    ports:
      - ${SHAPELENS_LISTEN:-127.0.0.1:8000}:8000
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      test: python -c "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"
      interval: 10s
      start_period: 60s

  worker:
    <<: *shapelens
    command: shapelens serve --only worker
    depends_on:
      web: { condition: service_healthy } # It has run the migrations.
    healthcheck:
      test: find "$$SHAPELENS_DATA/worker-$$(uname -n).alive" -mmin -1 | grep -q .
      interval: 20s
      start_period: 30s

  postgres:
    image: postgres:15
    command: postgres -c max_connections=300 # The web server holds up to 68, and each worker about 10.
    restart: unless-stopped
    environment:
      POSTGRES_USER: shapelens
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a random POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username shapelens
      interval: 5s

  # It only carries wake-up calls, so it keeps nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: redis-server --save ""
    healthcheck:
      test: redis-cli ping
      interval: 5s

volumes:
  data:
  postgres:

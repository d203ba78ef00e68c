# Soffit for an agency, on one machine. docs/deployment.md says what goes in `.env`.
name: soffit

x-service: &service
  restart: unless-stopped
  networks: [inside]
  logging:
    driver: local # It rotates its files.

x-soffit: &soffit
  <<: *service
  build: .
  init: true
  env_file: .env
  environment:
    SOFFIT_URL: ${SOFFIT_URL:?Set it in .env to the https address that people will type}
    SOFFIT_SECRET_KEY: ${SOFFIT_SECRET_KEY:?Set it in .env}
    SOFFIT_TRUSTED_PROXY: "*" # Only the proxy publishes a port.
    DATABASE_URL: postgres://soffit:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/soffit
    SOFFIT_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
    SOFFIT_STORAGE_URL: s3://soffit
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_DEFAULT_REGION: us-east-1
    AWS_ACCESS_KEY_ID: soffit
    AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?Set it in .env}
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    s3: { condition: service_healthy }

services:
  proxy:
    <<: *service
    image: caddy:2.11
    environment:
      SOFFIT_URL: ${SOFFIT_URL}
      PROXY_CERTIFICATE: ${PROXY_CERTIFICATE:?Set it in .env to an e-mail address, internal, or two files}
    networks: [front]
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - ./deploy/certificates:/certificates:ro
      - proxy:/data
    depends_on: [web]

  web:
    <<: *soffit
    command: [web, --host, 0.0.0.0]
    networks: [front, inside]
    deploy:
      replicas: 2
    volumes:
      - web:/data # For the copy of the database that is made before an upgrade.
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/healthz', trust_env=False).raise_for_status()"]
      start_period: 10m

  worker:
    <<: *soffit
    # Not training, which it would fail for lack of PyTorch.
    command: [worker, --queue, analysis, --queue, videos, --queue, reports]
    cpu_shares: 256 # A quarter of the usual: people go first.

  gpu-worker:
    <<: *soffit
    profiles: [gpu]
    build: &with-torch
      context: .
      args:
        EXTRAS: agency,torch
    command: [worker, --device, cuda, --queue, analysis, --queue, training]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

  trainer:
    <<: *soffit
    profiles: [training]
    build: *with-torch
    command: [worker, --queue, training]
    cpu_shares: 256

  postgres:
    <<: *service
    image: postgres:17
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    environment:
      POSTGRES_USER: soffit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, soffit]
      interval: 5s
      start_period: 2m

  redis:
    <<: *service
    image: redis:7.2
    # It keeps nothing: the database says what work there is.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  s3:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    entrypoint: [weed]
    # Its master, volume and filer ports ask for no key, so they stay inside the container.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: soffit
      AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD}
    volumes:
      - s3:/data
    stop_grace_period: 30s
    healthcheck:
      # It makes the bucket, if there is none yet.
      test:
        - CMD-SHELL
        - >-
          echo s3.bucket.list | weed shell | grep -qw soffit ||
          { echo s3.bucket.create -name soffit | weed shell; exit 1; }
      interval: 10s
      timeout: 20s
      start_period: 2m

networks:
  front:
  inside:

volumes:
  postgres:
  proxy:
  s3:
  web:

# Two Peaklog nodes on one PostgreSQL, behind HAProxy. Run ./prepare once, and then docker compose up.
name: peaklog

x-node: &node
  build: ..
  restart: unless-stopped
  read_only: true
  # A node keeps nothing of its own. The log is in the database.
  tmpfs:
    - /data:uid=10001,mode=0700
    - /tmp
  volumes:
    - ./secrets/setup:/setup
    - socket:/var/run/postgresql
  environment:
    PEAKLOG_DATABASE_URL_FILE: /run/secrets/database_url
    PEAKLOG_STORE_KEY_FILE: /run/secrets/store_key
    PEAKLOG_FIRST_TOKEN_FILE: /run/secrets/first_token
    PEAKLOG_DEPLOY: "true"
    ETH_RPC_URL_FILE: /run/secrets/rpc_url
    PEAKLOG_PRIVATE_KEY_FILE: /run/secrets/private_key
  secrets: [database_url, store_key, first_token, rpc_url, private_key]
  depends_on:
    database:
      condition: service_healthy

services:
  node1: *node
  node2: *node

  balancer:
    image: haproxy:2.8
    restart: unless-stopped
    # This is plain HTTP. Put TLS in front before you open it to a network.
    ports: ["127.0.0.1:7325:7325"]
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro

  # The nodes reach it through its Unix socket, since over a network they insist on TLS.
  database:
    image: postgres:18
    restart: unless-stopped
    network_mode: none
    volumes:
      - database:/var/lib/postgresql
      - socket:/var/run/postgresql
    environment:
      POSTGRES_USER: peaklog
      POSTGRES_PASSWORD_FILE: /run/secrets/database_password
      POSTGRES_INITDB_ARGS: --auth=scram-sha-256
    secrets: [database_password]
    healthcheck:
      # While the image sets a database up, a temporary server answers on the socket but not here.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 60

volumes:
  database:
  socket:

secrets:
  database_password: {file: secrets/database_password}
  database_url: {file: secrets/database_url}
  store_key: {file: secrets/store_key}
  first_token: {file: secrets/first_token}
  rpc_url: {file: secrets/rpc_url}
  private_key: {file: secrets/private_key}

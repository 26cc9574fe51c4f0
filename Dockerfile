# A Peaklog node. docs/operate/containers.md has its variables.
FROM rust:1.94-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package peaklog

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home peaklog \
    && install --directory --owner peaklog --mode 0700 /data
COPY --from=build /src/target/release/peaklog /usr/local/bin/peaklog
USER 10001
# There is no VOLUME line: for a forgotten mount, Docker would make a nameless volume that is soon lost.
ENV PEAKLOG_DIR=/data/log
ENV PEAKLOG_SETUP_DIR=/setup
ENV SQLITE_TMPDIR=/data
EXPOSE 7325
HEALTHCHECK --interval=5s --timeout=5s --start-period=30s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:7325/v1/ready"]
ENTRYPOINT ["peaklog"]
CMD ["serve", "--init", "--listen", "0.0.0.0:7325", "--log-format", "json"]

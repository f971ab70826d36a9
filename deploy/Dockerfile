# From the repository's root: docker build --file deploy/Dockerfile --tag naftiko-rs:0.1.0 .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
# A container cannot make the local sandbox's jails without added privileges, so it is left out.
RUN cargo build --release --locked --no-default-features --features graphql,mcp-upstreams,sql --package naftiko-rs

# The C library and CA certificates, with no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/naftiko-rs /usr/local/bin/naftiko-rs
USER 65532:65532
EXPOSE 8080 9090 9199
HEALTHCHECK CMD ["naftiko-rs", "health", "--port=9199"]
ENTRYPOINT ["naftiko-rs"]
CMD ["serve", "/capabilities", "--host=0.0.0.0", "--control-port=9199", "--log-format=json"]

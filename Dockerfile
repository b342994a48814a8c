# The idalloc command alone. By default it serves; docs/server.md says how.
ARG BUILD_IMAGE=golang:1.26
FROM $BUILD_IMAGE AS build
ARG GOPROXY
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /image/bin/idalloc ./cmd/idalloc && mkdir /state

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image/ /
COPY --from=build --chown=65532:65532 /state /var/lib/idalloc
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["idalloc"]
CMD ["serve", "--listen", ":8080", "--state-dir", "/var/lib/idalloc"]

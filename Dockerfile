FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /wbbot ./cmd/wbbot

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates git tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --system --uid 10001 --create-home --home-dir /data wbbot
COPY --from=build /wbbot /usr/local/bin/wbbot
USER wbbot
ENV WBBOT_ADDR=0.0.0.0:8080 WBBOT_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["tini", "--", "wbbot"]
CMD ["serve"]

# From the project's root:
#     docker build -f deploy/Dockerfile -t dinger .
#     docker run -p 7420:7420/udp -p 7420:7420 -v dinger:/var/lib/dinger --stop-timeout 330 \
#         -e DINGER_PUBLIC_URL=http://derby.example.com:7420 dinger
# Give the name and port at which players reach the host: a container cannot see them. Without
# that, watch links lead to localhost, and so work only on the host itself.
FROM debian:12-slim AS build
WORKDIR /source
COPY deploy/install-deps.sh deploy/
COPY deploy/packages deploy/packages
RUN deploy/install-deps.sh deb
COPY . .
RUN make deb

FROM debian:12-slim
COPY --from=build /source/build/dinger_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates /tmp/dinger_*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/dinger_*.deb \
    && sed -i '1a\  "public_url": "http://localhost:7420",' /etc/dinger/dingerd.json \
    && useradd --system --uid 742 dinger \
    && install -d -o dinger -m 700 /var/lib/dinger
USER 742
ENV DINGER_CONFIG=/etc/dinger/dingerd.json DINGER_DATA=/var/lib/dinger DINGER_PUBLIC=true
VOLUME /var/lib/dinger
EXPOSE 7420/udp 7420/tcp
HEALTHCHECK CMD ["dinger", "admin", "status"]
ENTRYPOINT ["dingerd"]

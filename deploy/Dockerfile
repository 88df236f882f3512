# From the repository's root: docker build -f deploy/Dockerfile -t curfew:0.2.0 .
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm pack && npm install --global --prefix /opt/curfew ./curfew-*.tgz

FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git openssh-client tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /data
COPY --from=build /opt/curfew /opt/curfew
ENV PATH=/opt/curfew/bin:$PATH CURFEW_HOME=/data/home
USER node
VOLUME /data
EXPOSE 4747
ENTRYPOINT ["tini", "--", "curfew"]
CMD ["serve", "--host", "0.0.0.0"]

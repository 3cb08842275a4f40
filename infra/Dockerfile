FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm pack --pack-destination /tmp

FROM node:24-slim
COPY --from=build /tmp/shoal-*.tgz /tmp/
RUN npm install --global --ignore-scripts /tmp/shoal-*.tgz && rm -rf /tmp/shoal-*.tgz /root/.npm
COPY infra/make-secrets.sh infra/with-secrets.sh /usr/local/bin/
USER node
ENTRYPOINT ["with-secrets.sh"]
CMD ["shoal", "--help"]

FROM node:22-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN node scripts/bundle.mjs && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/toolfence.cjs /usr/local/bin/toolfence && install -d -o node -g node -m 700 /var/lib/toolfence
ENV TOOLFENCE_HOME=/var/lib/toolfence
USER node
WORKDIR /home/node
EXPOSE 8080
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:8080/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["toolfence"]
CMD ["proxy", "--config", "/config/toolfence.toml", "--listen", "0.0.0.0:8080"]

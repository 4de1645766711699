FROM node:22-bookworm-slim AS node

FROM python:3.12-slim-bookworm AS build
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
WORKDIR /source
COPY . .
RUN python -m venv /opt/shapelens \
    && /opt/shapelens/bin/pip install --no-cache-dir --constraint requirements.lock ".[s3]"

FROM python:3.12-slim-bookworm
COPY --from=build /opt/shapelens /opt/shapelens
RUN useradd --uid 1000 --create-home shapelens && install -d -o shapelens -m 700 /data
USER 1000
ENV PATH=/opt/shapelens/bin:$PATH SHAPELENS_DATA=/data SHAPELENS_LOG_LEVEL=info DJANGO_SETTINGS_MODULE=shapelens_web.settings
VOLUME /data
EXPOSE 8000
CMD ["shapelens", "serve", "--host", "0.0.0.0"]

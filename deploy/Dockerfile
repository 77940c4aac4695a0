# From the repository's root: docker build -f deploy/Dockerfile -t mendgate:0.2.0 .
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
# Extras of the package, in brackets: --build-arg EXTRAS='[otel,registry]'
ARG EXTRAS=""
WORKDIR /src
COPY README.md constraints.txt pyproject.toml ./
COPY worker worker
# Wheels only, so that no compiler is needed. The environment gets no pip of its own.
RUN python -m venv --without-pip /opt/mendgate \
 && python -m pip --python /opt/mendgate/bin/python install \
    --quiet --no-cache-dir --only-binary :all: --constraint constraints.txt ".${EXTRAS}"

FROM ${BASE}
COPY --from=build /opt/mendgate /opt/mendgate
ENV PATH=/opt/mendgate/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    MENDGATE_OPERATIONS__INDEX_FOLDER=/tmp/mendgate
# A mendgate.toml here is read without being named.
WORKDIR /etc/mendgate
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
EXPOSE 8080 9464
ENTRYPOINT ["mendgate"]
CMD ["run"]

# From the project's root: docker build -f deploy/Dockerfile -t radsift .
FROM python:3.11-slim

WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY api api
COPY classifiers classifiers
COPY indexer indexer
COPY search search
RUN pip install --no-cache-dir -c constraints.txt ".[s3]" \
    && rm -r /src \
    && useradd --create-home --uid 1000 radsift \
    && install -d -o radsift /data /images

USER radsift
WORKDIR /data
ENV RADSIFT_DATA=/data
ENTRYPOINT ["radsift"]
EXPOSE 8000
# It starts once `radsift token add` has been run on /data, or a sign-in provider is set.
CMD ["serve", "--host", "0.0.0.0"]

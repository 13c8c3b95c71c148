FROM python:3.11-bookworm AS build
COPY requirements.txt requirements-opensearch.txt ./
RUN python -m venv /venv && /venv/bin/pip install --no-cache-dir -r requirements.txt -r requirements-opensearch.txt

FROM python:3.11-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends libmariadb3 && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home webcrawl && install -d -o webcrawl /data
COPY --from=build /venv /venv
COPY . /app
WORKDIR /app
# The user may not write here, so Python would compile every module again in every process.
RUN python -m compileall -q crawls search watches webcrawl
USER webcrawl
ENV PATH=/venv/bin:$PATH WEBCRAWL_DATA_DIR=/data
EXPOSE 8000
ENTRYPOINT ["python", "manage.py"]
CMD ["serve", "--host", "0.0.0.0"]

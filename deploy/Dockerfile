# Build from the checkout's root. On Linux, torch brings its own CUDA libraries.
FROM python:3.11-slim
COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source \
    && useradd --create-home jury && install -d -o jury -m 700 /data
USER jury
ENV CAPTIONJURY_HOME=/data HF_HOME=/data/hub
ENTRYPOINT ["captionjury"]

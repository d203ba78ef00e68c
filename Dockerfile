# One image for the site and the workers. With EXTRAS=agency,torch it can use an NVIDIA GPU.
FROM python:3.11-slim-bookworm

ARG EXTRAS=agency
RUN --mount=type=bind,target=/source pip install --no-cache-dir "/source[${EXTRAS}]"
RUN useradd --create-home --uid 10001 soffit && install -d -o soffit -g soffit -m 700 /data

USER soffit
WORKDIR /data
ENV SOFFIT_DATA=/data PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["soffit"]
CMD ["web", "--host", "0.0.0.0"]

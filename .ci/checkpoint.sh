# shellcheck shell=bash
# Points the tests at a small real checkpoint, SmolLM2-135M-Instruct (270 MB), where it can be had.
# Needs cache.sh.

# fetch_checkpoint_file FOLDER NAME SHA256
fetch_checkpoint_file() {
  local url=https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main/$2
  sha256sum --check --status <<<"$3  $1/$2" 2>/dev/null && return
  curl --fail --silent --show-error --location --connect-timeout 20 --max-time 300 --create-dirs \
    --output "$1/$2" "$url" && sha256sum --check --quiet <<<"$3  $1/$2"
}

checkpoint=${shared_cache:?}/smollm2-135m-instruct
if fetch_checkpoint_file "$checkpoint" config.json \
  8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a &&
  fetch_checkpoint_file "$checkpoint" model.safetensors \
    5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c; then
  export PERFLANE_SMOLLM2_DIR=$checkpoint
else
  echo "SmolLM2-135M-Instruct cannot be downloaded, so its test will skip" >&2
fi

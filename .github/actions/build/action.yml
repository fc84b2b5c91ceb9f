name: Build perflane
description: Installs what is missing and builds in build/, with caches that outlive the checkout.

inputs:
  build-cache:
    description: The folder for ccache; its own default if empty
    default: ""
  plan-cache:
    description: The folder for tuned plans; perflane's own default if empty
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      env:
        BUILD_CACHE: ${{ inputs.build-cache }}
        PLAN_CACHE: ${{ inputs.plan-cache }}
      run: |
        {
          echo "PERFLANE_CACHE=$PLAN_CACHE"
          [[ -z $BUILD_CACHE ]] || echo "CCACHE_DIR=$BUILD_CACHE"
        } >>"$GITHUB_ENV"
    - shell: bash
      run: ./run --build-only

name: Toolfence
description: Audit MCP servers, skills, plugins and hooks, or verify them against toolfence.lock.json.
branding:
  icon: shield
  color: blue

inputs:
  command:
    description: scan or verify.
    default: scan
  paths:
    description: Files and folders, separated by spaces, or one on each line if a name holds a space.
    default: .
  fail-on:
    description: The least severity that fails the job, or none. The default is high for scan and medium for verify.
  format:
    description: The format of the report in the job's log.
    default: pretty
  min-severity:
    description: For scan, leave out findings below this severity.
  only:
    description: For scan, the ids of the rules to run, separated by commas.
  baseline:
    description: For scan, a file of accepted findings.
  config:
    description: A config file to use in place of the working folder's.
  upload-sarif:
    description: "Upload the findings to code scanning. The job needs the permission security-events: write."
    default: "false"

outputs:
  score:
    description: From 0 to 100.
    value: ${{ steps.toolfence.outputs.score }}
  grade:
    description: From A to F.
    value: ${{ steps.toolfence.outputs.grade }}
  findings:
    description: The number of findings.
    value: ${{ steps.toolfence.outputs.findings }}
  critical:
    description: The number of critical findings.
    value: ${{ steps.toolfence.outputs.critical }}
  high:
    description: The number of high findings.
    value: ${{ steps.toolfence.outputs.high }}
  sarif-file:
    description: The path of the SARIF report.
    value: ${{ steps.toolfence.outputs.sarif-file }}

runs:
  using: composite
  steps:
    # Inputs reach the scripts as variables and are never pasted into them.
    - name: Build Toolfence
      shell: bash
      # From the action's own files and lock, so that the scanned checkout cannot choose its scanner.
      working-directory: ${{ github.action_path }}
      run: node scripts/ready.mjs
    - name: Run Toolfence
      id: toolfence
      shell: bash
      env:
        TOOLFENCE_SCRIPT: ${{ github.action_path }}/dist/toolfence.cjs
        INPUTS: ${{ toJSON(inputs) }}
      run: node "$GITHUB_ACTION_PATH/scripts/action.mjs"
    - name: Upload to code scanning
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' && steps.toolfence.outputs.sarif-file }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.toolfence.outputs.sarif-file }}
        category: toolfence-${{ inputs.command }}

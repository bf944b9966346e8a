# A performance gate for GitLab. Add it to .gitlab-ci.yml and change the command. Set REGATTA_TOKEN as a masked
# variable of the project. docs/how-to/gate-a-change.md has the steps.
performance:
  # A runner that has the `regatta` CLI and can reach your server. The benchmark itself runs on an agent.
  tags: [regatta]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_PROJECT_ID
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      job=$(regatta run command --as my-trainer --upload . --repeat 3 --on name=bench-1 \
        --tag "branch=$CI_COMMIT_REF_NAME" --detach -- python3 train.py)
      regatta wait "$job" --fail-if-skipped
      if [ "$CI_PIPELINE_SOURCE" = merge_request_event ]; then
        regatta check "$job" --against "branch=$CI_DEFAULT_BRANCH" --fail-if-slower 3% --format junit -o regatta.xml
      fi
  artifacts:
    when: always
    reports:
      junit: regatta.xml

set -e
if [ "$(cat)" = 'Sign it.' ]; then
  echo 'Signed.'
  exit
fi
colour=$(wbbot ask 'Which colour?' Red Blue)
wbbot permit edit colour.txt
echo "$colour" >colour.txt
echo 'One coat.' >"$WORKBENCH_OUTPUT_DIR/report.txt"
echo "Painted $colour."

# Runs the jar $jar with the JVM $java. Both ./berth and the kubectl plugin end with this. JAVA_OPTS goes to the JVM.
# shellcheck shell=sh disable=SC2086,SC2154,SC2012

# These may run for long, so they get the JVM as it comes.
case ${1:-} in
  serve | simulate | defrag | drain) exec "$java" ${JAVA_OPTS:-} -jar "$jar" "$@" ;;
esac

# The others spend their time loading classes and compiling; docs/performance.md has the figures.
quick='-XX:TieredStopAtLevel=1 -XX:CICompilerCount=1 -XX:C1MaxInlineSize=10'
case "${JAVA_OPTS:-} ${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-} ${_JAVA_OPTIONS:-}" in
  *Use*GC*) ;; # The JVM refuses a second collector.
  *) quick="$quick -XX:+UseSerialGC" ;;
esac

# A class-data archive beside the jar fits one jar and one JVM. A file and a live cluster need different classes.
case " $* ${BERTH_CLUSTER_FILE:+--cluster-file}" in
  " demo "* | *" --cluster-file"*) archives=$jar.file ;;
  *) archives=$jar.live ;;
esac
key=$archives-$(LC_ALL=C TZ=UTC ls -lLn "$jar" "$(command -v "$java")" 2>/dev/null | cksum | tr ' ' -)
# An archive's name has its size too, since one that was cut short crashes the JVM.
name_for() { echo "$key-$(wc -c 2>/dev/null <"$1" | tr -d ' ').jsa"; }
for archive in "$key"-*.jsa; do
  if [ "$archive" = "$(name_for "$archive")" ] && [ -z "$(find "$jar" -newer "$archive" 2>/dev/null)" ]; then
    # The JVM passes over any other archive that it cannot use, but would say so on standard output.
    [ ! -s "$archive" ] || exec "$java" $quick -Xlog:disable -XX:SharedArchiveFile="$archive" ${JAVA_OPTS:-} -jar "$jar" "$@"
    exec "$java" $quick ${JAVA_OPTS:-} -jar "$jar" "$@"
  fi
done

# The first report that reads a cluster lists the classes for the archive.
case " $* " in
  *" -h "* | *" --help "* | *" -V "* | *" --version "*) work= ;;
  " inspect "* | " explain "* | " doctor "*) work=$(mktemp -d "$jar.XXXXXX" 2>/dev/null) || work= ;;
  *) work= ;;
esac
[ -n "$work" ] || exec "$java" $quick ${JAVA_OPTS:-} -jar "$jar" "$@"

trap 'rm -rf "$work"' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
status=0
"$java" $quick -Xlog:disable -XX:DumpLoadedClassList="$work/classes" ${JAVA_OPTS:-} -jar "$jar" "$@" || status=$?
# 3 is the answer "no". If the dump fails, an empty archive keeps every later run from trying again.
if [ $status = 0 ] || [ $status = 3 ]; then
  {
    "$java" $quick -Xshare:dump -XX:SharedClassListFile="$work/classes" -XX:SharedArchiveFile="$work/archive" \
      -cp "$jar" || { rm -f "$work/archive" && touch "$work/archive"; } || :
    rm -f "$archives"-*.jsa && mv -f "$work/archive" "$(name_for "$work/archive")" || :
  } </dev/null >/dev/null 2>&1
fi
exit $status

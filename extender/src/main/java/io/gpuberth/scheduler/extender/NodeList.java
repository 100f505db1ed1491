package io.gpuberth.scheduler.extender;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.List;

record NodeList(
        @JsonProperty("items") @JsonSetter(nulls = Nulls.AS_EMPTY)
        List<RawObject> items) {}

package io.gpuberth.scheduler.simulation;

import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.Watcher;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.testkit.Keys;
import java.util.HashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** One watch on its way from the API server to a replica. */
final class Feed implements Watcher {
    private final World world;
    private final VirtualLoop loop;
    private final String name;
    private final Watcher receiver;
    private final Map<ObjectRef, String> lastIntents = new HashMap<>();
    private final Map<ObjectRef, String> lastPlans = new HashMap<>();
    private final Runnable list;
    private long busyUntil;
    private boolean listing;
    private boolean cut;
    private int toLose;

    Feed(World world, VirtualLoop loop, String owner, WatchSource source, Watcher receiver) {
        this.world = world;
        this.loop = loop;
        this.name = owner + "'s watch on " + source.label();
        this.receiver = receiver;
        this.list = world.store.cluster.watch(source, this);
    }

    void listAgain() {
        list.run();
    }

    /** Nothing arrives until the next list. */
    void cut() {
        cut = true;
    }

    void lag(long millis) {
        world.time.note("{} lags by {} ms", name, millis);
        busyUntil = Math.max(busyUntil, world.time.now() + millis);
    }

    void loseNext(int events) {
        toLose = events;
    }

    @Override
    public void listing() {
        cut = false;
        listing = true;
        inOrder(receiver::listing);
    }

    @Override
    public void listed(long version) {
        listing = false;
        inOrder(() -> receiver.listed(version));
    }

    @Override
    public void put(JsonNode object) {
        if (!listing) {
            event(object, () -> receiver.put(object));
        } else {
            maybeLag();
            inOrder(() -> receiver.put(object));
        }
    }

    @Override
    public void delete(JsonNode object) {
        event(object, () -> receiver.delete(object));
    }

    @Override
    public void progress(long version) {
        inOrder(() -> receiver.progress(version));
    }

    private void event(JsonNode object, Runnable delivery) {
        if (cut || loop.isDead()) {
            return;
        }
        Dice dice = world.dice;
        // The protocol assumes that a watch which goes on has skipped no intent and no preemption. It may skip anything
        // else.
        String intent = Store.annotation(object, Keys.INTENT);
        boolean expendable = intent.equals(lastIntents.put(Store.ref(object), intent)) || intent.isEmpty();
        String plan = Store.ref(object).kind().equals("Pod") ? Store.annotation(object, RoomPlan.KEY) : "";
        expendable &= plan.equals(lastPlans.put(Store.ref(object), plan)) || plan.isEmpty();
        if (toLose > 0) {
            toLose--;
        } else if (dice.strikes(Fault.EXPIRED_WATCH)) {
            world.time.note("{} expires", name);
            cut();
            world.time.after(dice.delay(), this::listAgain);
        } else if (expendable && dice.strikes(Fault.LOST_EVENT)) {
            world.time.note("{} loses version {}", name, ObjectRef.version(object));
        } else if (expendable && dice.strikes(Fault.LATE_EVENT)) {
            world.time.note("{} holds back version {}", name, ObjectRef.version(object));
            world.time.after(dice.delay(), () -> inOrder(delivery));
        } else {
            maybeLag();
            inOrder(delivery);
            if (dice.strikes(Fault.REPEATED_EVENT)) {
                world.time.after(dice.delay(), () -> inOrder(delivery));
            }
        }
    }

    private void maybeLag() {
        if (world.dice.strikes(Fault.WATCH_LAG)) {
            lag(world.dice.delay());
        }
    }

    private void inOrder(Runnable delivery) {
        if (!cut && !loop.isDead()) {
            busyUntil = Math.max(busyUntil, world.time.now() + world.dice.between(1, 4));
            world.time.after(busyUntil - world.time.now(), delivery);
        }
    }
}

"""Instructions for the `language` perturbation. They are our own, and no split shows them.

Each task has LIBERO-plus's three kinds: one among needless words, one that describes things in
place of naming them, and one that gives the outcome in place of the steps.
"""

REWORDINGS = {
    "bottle": (
        "The delivery came this morning, so when you have a moment, sort all the bottles into the "
        "basket.",
        "Pack all the small capped containers into the box with compartments.",
        "When you are done, no bottle should be standing outside the basket.",
    ),
    "detergent": (
        "I have finished cleaning for today, so could you put all the detergents into the basket?",
        "Put the things that squirt cleaning fluid into the big wooden container.",
        "All three detergents should end up in the basket.",
    ),
    "dish": (
        "That was a lovely meal. Now put the dishes into the big basket, and the spoon into the "
        "small one.",
        "What we ate and drank from goes in the larger hamper, what we ate with in the smaller.",
        "Leave the table with every dish in the big basket and the spoon in the small basket.",
    ),
    "dishwasher": (
        "I am too tired to wash up tonight, so please put all the bowls into the dishwasher.",
        "Load the two soup dishes into the machine that cleans crockery.",
        "Both bowls should be inside the dishwasher, with its door shut again.",
    ),
    "fruit": (
        "It is hot outside and I am thirsty, so make me a fruit milkshake in the cup, will you?",
        "Drop the round fruit into the pitcher, and tip the little beaker over it.",
        "The jug should get all three apples, and then whatever the small cup holds.",
    ),
    "make_sandwich": (
        "I skipped breakfast and lunch is hours away, so please make a sandwich in the plate.",
        "On the flat dish, put the meat and then the green leaf between the two baked slices.",
        "From the plate upwards there should be bread, beef, lettuce and bread.",
    ),
    "microwave": (
        "They have been out since yesterday, so do heat the egg tarts with the microwave.",
        "Shut the two custard pastries in the appliance that warms food.",
        "Both egg tarts should be on the plate in the microwave, behind a closed door.",
    ),
    "pen": (
        "I can never find anything on this desk, so please put the pens in the penholder.",
        "Stand the things that one writes with in the pot that is meant for them.",
        "No pen should be left lying on the desk when the holder has room for it.",
    ),
    "shop": (
        "There is a queue building up behind me, so please scan all the items at the checkout.",
        "Pass each purchase over the plate that reads barcodes, and on to the far side.",
        "Every item should have crossed the scanner and be lying on the other belt.",
    ),
    "apple_from_shelf": (
        "I feel like a snack, so if it is no trouble, pick up the apple from the shelf and take it "
        "out.",
        "Take the fruit that cider is made from out of the storage rack.",
        "The apple should end up out of the shelf, on your side of it.",
    ),
    "apple_to_fruit_bowl": (
        "Our guests will be here soon, so pick up the apple and place it into the fruit bowl.",
        "Put the fruit that cider is made from into the deep dish.",
        "The fruit bowl should have the apple in it.",
    ),
    "bookmark_on_book": (
        "I have to stop reading and answer the door, so put the bookmark on top of the book.",
        "Lay the strip that keeps a reader's place on the open pages.",
        "The book should have the bookmark lying on it.",
    ),
    "bowl_to_plate": (
        "They have soaked long enough, so take out one of the three bowls and stack it on the "
        "plate.",
        "Lift one of the deep dishes out of the basin, and set it on the flat one.",
        "The sink should be left with two bowls, and the plate with the third.",
    ),
    "perfume_to_cosmetics_rack": (
        "I am ready to go out now, so pick up the perfume and place it into the cosmetics rack.",
        "Put the little bottle of scent into the divided box for make-up.",
        "The perfume should be standing in the cosmetics rack, and not on the table.",
    ),
    "remote_to_holder": (
        "There is nothing good on tonight, so pick up the remote control and place it into its "
        "holder.",
        "Put the gadget that changes the channel into the box that it is kept in.",
        "The holder should have the remote control in it.",
    ),
    "salt_to_spice_rack": (
        "The soup tastes fine as it is, so pick up the salt and place it into the spice rack.",
        "Put the shaker of white seasoning into the wire basket next to it.",
        "The salt should be in the spice rack, and not on the countertop.",
    ),
    "soap_to_dish": (
        "Somebody has left it lying about again, so pick up the soap and place it into the soap "
        "dish.",
        "Put the bar that one washes with on its little tray.",
        "The soap dish should no longer be empty, and the soap no longer beside it.",
    ),
    "teacup_to_saucer_teapot_to_tray": (
        "It is nearly four o'clock, so place the teacup into the saucer, and then the teapot into "
        "the tray.",
        "Set what tea is drunk from on the small plate, and what it is poured from on the tray.",
        "The saucer should be carrying the teacup, and the tray the teapot.",
    ),
    "utensils_to_holder": (
        "They are clean and dry by now, so pick up the fork and spoon and place them into the "
        "holder.",
        "Put the pronged utensil and the one for soup into the draining box.",
        "Neither the fork nor the spoon should be left outside the utensil holder.",
    ),
    "collect_coffee_beans": (
        "Oh dear, I have spilt them. Put all the coffee beans into the jar and close it with the "
        "lid.",
        "Gather the little roasted seeds into their container, and cover it.",
        "The jar should be closed, with every coffee bean inside.",
    ),
    "flip_cup_collect_cookies": (
        "The children will be home soon, so flip the cup upright and pour all the cookies into the "
        "bowl.",
        "Turn the drinking vessel over, and move the sweet biscuits to the deep dish.",
        "The cup should have its opening at the top, and the bowl should hold all the cookies.",
    ),
    "frame_against_pen_holder": (
        "It is my favourite photo, so stand the picture frame upright with its back against the "
        "cup.",
        "Prop the thing that displays a photograph against the pot for pens.",
        "The picture frame should be standing, with the cup holding it up from behind.",
    ),
    "install_gear": (
        "The machine has to run again by tonight, so install the gear in the appropriate position.",
        "Fit the loose toothed wheel onto the bare pin between the other two.",
        "No shaft on the plate should be left without a gear.",
    ),
    "peg_in_hole": (
        "Take your time, since it is a tight fit: pick up the peg and insert it into the hole.",
        "Move the thin rod from the sleeve that holds it into the vacant one.",
        "The socket that is empty now should end up with the peg in it.",
    ),
    "put_glass_in_glassbox": (
        "I have read enough for one evening, so please put the glasses into their box carefully.",
        "Fold what one wears to see better, and shut it in its protective case.",
        "The glasses should be lying folded in their case, under a closed lid.",
    ),
    "tighten_nut": (
        "It keeps rolling off the bench, so before it gets lost, screw the nut onto the bolt.",
        "Run the six-sided ring down the threaded post.",
        "The nut should end up well down the thread of the bolt.",
    ),
}
